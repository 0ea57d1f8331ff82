package ledger

import "bytes"

// Census counts, for a table without a key, the copies of each row that a netted Ledger mentions. Only their
// number can show whether a deleted row is back already, or which copies of an inserted one were there before.
type Census struct {
	ledger *Ledger
	// rows has one version, the Group, of each distinct row.
	rows *chains
	// By Group: its copies in the table, its entries, how many of those have been numbered, and whether a copy was updated.
	copies, entries, numbered, updated words
}

// Group stands for a distinct row.
type Group uint32

// IsOld reports whether the row is one that the Ledger's changes removed. Otherwise they added it.
func (g Group) IsOld() bool { return g%2 == 0 }

// NewCensus returns one in which no copy has been counted.
func (l *Ledger) NewCensus() (c *Census, err error) {
	c = &Census{ledger: l}
	if c.rows, err = newChains(l.store.arena, 2*l.count); err != nil {
		return nil, err
	}
	for _, array := range []*words{&c.copies, &c.entries, &c.numbered, &c.updated} {
		if *array, err = newWords(l.store.arena, 2*l.count); err != nil {
			return nil, err
		}
	}
	for item := range 2 * l.count {
		row := l.store.row(l.version(item))
		if row == nil || l.isVoid(l.get(item/2)) {
			continue
		}
		group, found := c.Find(row)
		if !found {
			group = Group(item)
			c.rows.add(item, row)
		}
		c.entries.set(uint32(group), c.entries.at(uint32(group))+1)
	}
	return c, nil
}

// Find returns a row's Group, if the Ledger mentions it.
func (c *Census) Find(row []byte) (Group, bool) {
	item, found := c.rows.find(row, false, func(item uint32) bool { return bytes.Equal(c.ledger.store.row(c.ledger.version(item)), row) })
	return Group(item), found
}

// Count adds copies, or takes them away.
func (c *Census) Count(g Group, copies int32) {
	c.copies.set(uint32(g), c.copies.at(uint32(g))+uint32(copies))
}

// MarkUpdated notes that a copy which is gone lives on with other values.
func (c *Census) MarkUpdated(g Group) { c.updated.set(uint32(g), 1) }

// Copy says which of some equal rows an entry stands for.
type Copy struct {
	// Number counts from 1. It is 0 for a row that was added and is gone.
	Number int
	// The table has from Fewest to Most copies while only undoing changes it.
	Fewest, Most int
	// WasUpdated is set for a row that is gone since it has other values now.
	WasUpdated bool
}

// Next returns the Copy for one version of one entry. Call it once for each.
func (c *Census) Next(row []byte) Copy {
	group, _ := c.Find(row)
	g := uint32(group)
	copies, entries, earlier := max(int(int32(c.copies.at(g))), 0), int(c.entries.at(g)), int(c.numbered.at(g))
	c.numbered.set(g, uint32(earlier+1))
	if group.IsOld() {
		return Copy{Number: copies + earlier + 1, Fewest: copies, Most: copies + entries}
	}
	number := max(copies-earlier, 0)
	return Copy{Number: number, Fewest: max(copies-entries, 0), Most: copies, WasUpdated: number == 0 && c.updated.at(g) != 0}
}
