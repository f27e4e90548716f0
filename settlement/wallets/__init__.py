"""The seamless wallet: the operator holds its players' money, and Cutcard calls it for each bet and win."""
