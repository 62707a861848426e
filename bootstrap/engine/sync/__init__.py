"""`sync`: a folder of the laptop's on the host, without harm to what was made or edited there."""
