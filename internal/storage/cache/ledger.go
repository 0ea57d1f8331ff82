package cache

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// ledgerName is the one file in a folder of its own.
	ledgerName = "ledger"
	// sweepInterval is how often the files are looked at for those that have expired.
	sweepInterval = 24 * time.Hour
	// A sweep frees one part in sweepShare of the cap, so that the next is some way off.
	sweepShare = 8
	diskBlock  = 4096
)

// ledger spares each command a walk through the cache to learn its size. Whoever
// writes a file adds to it. It knows nothing of what others delete, and each sweep sets it right.
type ledger struct {
	Size int64
	// Swept is in seconds since 1970.
	Swept int64
	Sum   uint32
}

func (l ledger) encode() []byte {
	data := binary.LittleEndian.AppendUint64(nil, uint64(l.Size))
	data = binary.LittleEndian.AppendUint64(data, uint64(l.Swept))
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// readLedger returns one that was never swept if the file is new or damaged.
func readLedger(file *os.File) (l ledger) {
	if err := binary.Read(file, binary.LittleEndian, &l); err != nil || crc32.ChecksumIEEE(l.encode()[:16]) != l.Sum {
		return ledger{}
	}
	return l
}

// onDisk returns about the room that a file takes.
func onDisk(size int64) int64 { return (size + diskBlock - 1) / diskBlock * diskBlock }

func (c *Cache) ledgerPath() string { return filepath.Join(c.dir, hashOf(ledgerName), ledgerName) }

// withLedger lets change alter the ledger while no other process does. Where
// there can be none, as on a disk that is full, change gets one that was never swept.
func (c *Cache) withLedger(change func(*ledger)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, err := c.lockLedger()
	if err != nil {
		change(&ledger{})
		return
	}
	l := readLedger(file)
	change(&l)
	_, _ = file.WriteAt(l.encode(), 0) // The next sweep makes up for a failure.
	_ = file.Close()
}

func (c *Cache) lockLedger() (*os.File, error) {
	path := c.ledgerPath()
	if err := makePrivate(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(file, unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// charge notes bytes that were written. While files in use hold the
// cache over its cap, a sweep for each would find nothing, so it waits for some growth.
func (c *Cache) charge(size int64) {
	c.withLedger(func(l *ledger) {
		l.Size += size
		if l.Size > c.pinned+c.pinned/sweepShare || l.Swept == 0 {
			c.sweepIfDue(l)
		}
	})
}

// tidy is for the start and end of a use, whose cap may be lower than the last one's.
func (c *Cache) tidy() { c.withLedger(c.sweepIfDue) }

func (c *Cache) sweepIfDue(l *ledger) {
	limit := c.limitAt(l.Size)
	if l.Size <= limit && time.Since(time.Unix(l.Swept, 0)).Abs() < sweepInterval {
		return
	}
	entries, _ := c.survey() // A folder that cannot be listed cannot be tidied.
	size := sizeOf(entries)
	limit = c.limitAt(size)
	goal := size
	if size > limit {
		goal = limit - limit/sweepShare
	}
	*l = ledger{Size: evict(entries, goal), Swept: time.Now().Unix()}
	c.pinned = 0
	if l.Size > limit {
		c.pinned = l.Size
	}
}
