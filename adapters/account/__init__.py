"""What every kind of calendar account offers and raises, whatever protocol it speaks."""
