package grouping

import "github.com/pgsift/pgsift/internal/value/batch"

// With few groups, each row's addition to its total waits for the one before. The rows
// of a batch are then listed by group, once for all aggregates, which add in registers.
const fewGroups = 8

type parts struct {
	lists [fewGroups]batch.Rows
	room  *[fewGroups][batch.Capacity]uint16
}

// divide returns the rows of each group. They live until the next call.
func (p *parts) divide(rows batch.Rows, groups *[batch.Capacity]int32) []batch.Rows {
	if p.room == nil {
		p.room = new([fewGroups][batch.Capacity]uint16)
	}
	var counts [fewGroups]uint
	for _, row := range rows {
		group := uint(groups[row%batch.Capacity]) % fewGroups
		p.room[group][counts[group]%batch.Capacity] = row
		counts[group]++
	}
	for group, count := range counts {
		p.lists[group] = p.room[group][:count]
	}
	return p.lists[:]
}

func (a *aggregator) addParts(columns []*batch.Vector, parts []batch.Rows) error {
	args := a.argsIn(columns)
	for group, rows := range parts {
		if err := a.byGroup.AddToGroup(args, rows, int32(group)); err != nil {
			return err
		}
	}
	return nil
}
