"""Building a Python environment or an R library, on the host or in a pod.

labstrap sends this package's source to the Python there, and Ansible ships it as module_utils. So it needs only the
standard library of Python 3.8, and its imports are relative. The roles' argument specs describe a step's keys.
"""
