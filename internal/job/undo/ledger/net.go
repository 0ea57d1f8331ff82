package ledger

import "bytes"

// Net merges the changes. Afterwards no key is both given up and taken within a round, so the entries
// of a round can be undone in any order, and one that is undone already can be told by its keys alone.
func (l *Ledger) Net() error {
	if l.count == 0 {
		return nil
	}
	isMixed := l.keyFields > 0 && l.get(0).last != l.get(l.count-1).last
	items := l.count
	if isMixed {
		items *= 2
	}
	table, err := newChains(l.store.arena, items)
	if err != nil {
		return err
	}
	l.followVersions(table)
	table.reset()
	l.spliceKeys(table)
	if isMixed {
		table.reset()
		l.assignRounds(table)
	}
	return nil
}

// followVersions turns a→b and b→c into a→c, in the place of the later one.
func (l *Ledger) followVersions(made *chains) {
	for i := range l.count {
		r := l.get(i)
		if old := l.store.row(r.old); old != nil {
			earlier, found := made.find(old, true, func(j uint32) bool { return bytes.Equal(l.store.row(l.get(j).new), old) })
			if found {
				origin := l.get(earlier)
				r.old, r.first, r.isChosen = origin.old, origin.first, r.isChosen || origin.isChosen
				l.set(i, r)
				l.set(earlier, record{})
			}
		}
		if r.new != 0 {
			made.add(i, l.store.row(r.new))
		}
	}
}

// spliceKeys lets the entry that gave up a key end with the row that took it. So a delete and an insert of
// one key become an update, and rows that each took the next one's key become updates with one row left at each end.
func (l *Ledger) spliceKeys(freed *chains) {
	isAnyFreed := false
	for i := range l.count {
		if r := l.get(i); r.old != 0 && !l.keepsKey(r) {
			freed.add(i, l.key(r.old))
			isAnyFreed = true
		}
	}
	for i := uint32(0); i < l.count && isAnyFreed; i++ {
		for taker := l.get(i); taker.new != 0 && !l.keepsKey(taker); {
			key := l.key(taker.new)
			j, found := freed.find(key, true, func(j uint32) bool {
				giver := l.get(j)
				isInOrder := l.keyFields == 0 || giver.first <= taker.last
				return isInOrder && !l.keepsKey(giver) && bytes.Equal(l.key(giver.old), key)
			})
			if !found {
				break
			}
			giver := l.get(j)
			giver.isSpliced = l.keyFields > 0 && (giver.new != 0 || taker.old != 0)
			giver.isChosen = giver.isChosen || taker.isChosen
			taker.isSpliced, taker.isChosen = giver.isSpliced, giver.isChosen
			giver.new, taker.new = taker.new, giver.new
			giver.last, taker.last = taker.last, giver.last
			l.set(j, giver)
			l.set(i, taker)
		}
	}
}

// assignRounds numbers the items of the table by entry and version.
func (l *Ledger) assignRounds(seen *chains) {
	keyOf := func(item uint32) []byte { return l.key(l.version(item)) }
	for i := range l.count {
		r := l.get(i)
		if l.isVoid(r) {
			continue
		}
		for item := 2 * i; item < 2*i+2; item++ {
			key := keyOf(item)
			if key == nil {
				continue
			}
			earlier, found := seen.find(key, true, func(other uint32) bool { return bytes.Equal(keyOf(other), key) })
			if found && earlier/2 != i {
				r.round = max(r.round, l.get(earlier/2).round+1)
			}
			seen.add(item, key)
		}
		l.set(i, r)
		l.rounds = max(l.rounds, int(r.round)+1)
	}
}

// version returns the old row of entry item/2 if item is even, and otherwise its new one.
func (l *Ledger) version(item uint32) Ref {
	if item%2 == 0 {
		return l.get(item / 2).old
	}
	return l.get(item / 2).new
}
