"""What an agent tells the person about its checks, and whether its calls bear that out."""
