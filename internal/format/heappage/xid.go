package heappage

// CompareXIDs orders two normal xids, or two multixacts, which wrap around. They must be less than 2^31 apart.
func CompareXIDs(a, b uint32) int { return int(int32(a - b)) }

// XIDPrecedes reports whether a was assigned before b.
func XIDPrecedes(a, b uint32) bool { return CompareXIDs(a, b) < 0 }
