"""Problems with no table of transitions: compiled simulators and live environments."""
