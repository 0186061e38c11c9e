"""What is learned with torch. Importing this package does not import torch."""
