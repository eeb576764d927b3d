"""The frozen records that pass between the layers, and the rules that read them."""
