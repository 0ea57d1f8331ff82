package source

// Owner names what the pages belong to, as in "table public.orders".
func (r *Relation) Owner() string {
	if describe := r.owner.Load(); describe != nil {
		return (*describe)()
	}
	return "a relation"
}
