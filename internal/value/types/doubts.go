package types

// Doubts has, for each setting whose true value is not at hand or is not
// followed, the error that anything which depends on it gives.
type Doubts struct {
	// Monetary is about lc_monetary, Numeric about lc_numeric, and Quoting about quote_all_identifiers.
	Monetary, Numeric, ArrayNulls, Quoting error
}

// ForResult returns the style for text that leaves pgsift, as opposed to text that a query computes with.
func (s *Style) ForResult() *Style {
	if s.Datetime.Doubts.Zone == nil {
		return s
	}
	shown := *s
	shown.Datetime = s.Datetime.ForResult()
	return &shown
}
