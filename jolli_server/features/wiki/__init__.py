"""The wiki: memories folded into one page per theme. `upkeep` is the way in."""
