"""What a participant sent: finding a challenge's file in it, and checking it as EPIC would."""
