"""`sync`, `pull` and `push`: a project's folders on the host, and the copies to and from them."""
