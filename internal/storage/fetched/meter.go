package fetched

import "sync"

// meter follows the fetching of one fork, in all its segments. A scan asks ahead in the order of
// the pages, so what it will fetch in all is what it has asked for, scaled by how far it has come.
type meter struct {
	task   string
	report func(task string, done, total int64)

	mu sync.Mutex
	// size is that of the segments that are open.
	size int64
	// asked and arrived are the bytes of one scan, and reached is the offset up to which it has asked.
	asked, arrived, reached int64
	// underWay counts the fetches.
	underWay int
}

// minEstimated is the fewest bytes from which a total is worth guessing.
const minEstimated = 4 << 20

// addSegment returns the segment's offset. Segments are opened in order.
func (m *meter) addSegment(size int64) (offset int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	offset = m.size
	m.size += size
	return offset
}

// begin notes a fetch of some bytes, which end at an offset.
func (m *meter) begin(bytes, end int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Participants stray a little from each other. A long way back is the start of another scan.
	if m.underWay == 0 && end < m.reached/2 {
		m.asked, m.arrived, m.reached = 0, 0, 0
	}
	m.underWay++
	m.asked += bytes
	m.reached = max(m.reached, end)
}

// total is 0 if it is not known.
func (m *meter) total() int64 {
	if m.asked < minEstimated {
		return 0
	}
	return max(int64(float64(m.asked)*float64(m.size)/float64(m.reached)), m.arrived+1)
}

func (m *meter) arrive(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.arrived += bytes
	m.report(m.task, m.arrived, m.total())
}

func (m *meter) end() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.underWay--
	if m.underWay == 0 {
		m.report(m.task, m.arrived, m.arrived)
	}
}
