"""Side notes and pop-up notes, which go in brackets at their place in the sentence."""
