package memctx

import "time"

// sweepsPerTimeout bounds how often the idle timer fires.
const sweepsPerTimeout = 8

// trimExcess discards kept blocks, oldest first, until the retention and the cap are both met.
func (p *Pool) trimExcess() {
	for p.retained.Load() > max(0, min(p.retain.Load(), p.limit.Load()-p.used.Load()-p.heapCounted())) {
		class, freed := p.oldestClass()
		if class == nil {
			return
		}
		p.trimOne(class, freed)
	}
}

// oldestClass returns the class of the block that has been kept longest, or nil.
func (p *Pool) oldestClass() (class *blockClass, freed time.Duration) {
	for i := range p.classes {
		if at, ok := p.classes[i].oldest(); ok && (class == nil || at < freed) {
			class, freed = &p.classes[i], at
		}
	}
	return class, freed
}

func (p *Pool) trimOne(class *blockClass, freedBy time.Duration) bool {
	block := class.popFreedBy(freedBy)
	if block == nil {
		return false
	}
	p.retained.Add(-int64(len(block)))
	p.discard(block)
	return true
}

// discard gives a block's memory to the kernel and keeps its addresses for reuse.
func (p *Pool) discard(block []byte) {
	releaseMemory(block)
	p.trimmed.Add(int64(len(block)))
	index, _ := classOfBlock(len(block))
	p.classes[index].pushCold(block)
	p.steer()
}

// armTimer schedules a sweep unless one is due. A pool that keeps nothing has no timer.
func (p *Pool) armTimer(delay time.Duration) {
	if !p.timerArmed.Load() && p.timerArmed.CompareAndSwap(false, true) {
		p.timer.Reset(delay)
	}
}

// sweep discards the blocks that have outstayed the idle timeout.
func (p *Pool) sweep() {
	timeout := time.Duration(p.idleTimeout.Load())
	freedBy := time.Since(p.created) - timeout
	for i := range p.classes {
		for more := true; more; {
			more = p.trimOne(&p.classes[i], freedBy)
		}
	}
	// Disarming before looking means that no block freed meanwhile is missed.
	p.timerArmed.Store(false)
	if class, freed := p.oldestClass(); class != nil {
		p.armTimer(max(freed-freedBy, timeout/sweepsPerTimeout))
	}
}
