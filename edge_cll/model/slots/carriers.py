def without_values(tagger, readout, text, said):
    return said
