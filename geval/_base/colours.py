"""Okabe and Ito's palette, with two of Tol's colours, which colour-blind readers can tell apart."""

ORANGE, SKY, GREEN, BLUE = "#E69F00", "#56B4E9", "#009E73", "#0072B2"
VERMILION, PINK, INDIGO, WINE = "#D55E00", "#CC79A7", "#332288", "#882255"
BLACK, GREY, LIGHT_GREY = "#111111", "#767676", "#D5D5D5"
