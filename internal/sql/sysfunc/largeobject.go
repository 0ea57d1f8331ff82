package sysfunc

import (
	"io"
	"math"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Descriptors are the large objects that a transaction has open.
type Descriptors struct {
	mu   sync.Mutex
	open []*descriptor
}

type descriptor struct {
	*catalog.LargeObject
	position int64
}

const (
	// The bits of lo_open's mode.
	invWrite, invRead = 0x20000, 0x40000
	maxDescriptors    = 1 << 16
	// maxLargeObject is MAX_LARGE_OBJECT_SIZE, and maxRead what a bytea holds.
	maxLargeObject = math.MaxInt32 * 2048
	maxRead        = 1<<30 - 5
)

func (r *registry) addLargeObjects() {
	r.add(openLargeObject, "lo_open(oid,int4)")
	r.add(onDescriptor(func(c *call, _ *descriptor) value {
		c.session.Descriptors().open[c.args[0].Word] = nil
		return number(0)
	}), "lo_close(int4)")
	r.add(onDescriptor(func(c *call, d *descriptor) value {
		read := c.readLargeObject(d.LargeObject, d.position, max(c.args[1].Word, 0))
		d.position += int64(len(read.Bytes))
		return read
	}), "loread(int4,int4)")
	r.add(onDescriptor(seek), "lo_lseek(int4,int4,int4)", "lo_lseek64(int4,int8,int4)")
	r.add(onDescriptor(tell), "lo_tell(int4)", "lo_tell64(int4)")
	r.add(getLargeObject, "lo_get(oid)", "lo_get(oid,int8,int4)")
}

// openLargeObject also takes a mode that may write, as drivers ask for by default. To write still fails.
func openLargeObject(c *call) value {
	if mode := c.args[1].Word; mode&(invRead|invWrite) == 0 {
		return c.fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid flags for opening a large object: %d", mode))
	}
	object, err := c.DB.LargeObject(c.oid(0))
	if err != nil {
		return c.fail(err)
	}
	all := c.session.Descriptors()
	all.mu.Lock()
	defer all.mu.Unlock()
	free := slices.Index(all.open, nil)
	if free < 0 && len(all.open) == maxDescriptors {
		return c.fail(sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a transaction can have %d large objects open", maxDescriptors).WithHint("Close those that have been read."))
	} else if free < 0 {
		free, all.open = len(all.open), append(all.open, nil)
	}
	all.open[free] = &descriptor{LargeObject: object}
	return number(free)
}

func onDescriptor(f func(*call, *descriptor) value) scalar {
	return func(c *call) value {
		all, at := c.session.Descriptors(), c.args[0].Word
		all.mu.Lock()
		defer all.mu.Unlock()
		if at < 0 || at >= int64(len(all.open)) || all.open[at] == nil {
			return c.fail(sqlstate.Errorf(sqlstate.UndefinedObject, "invalid large-object descriptor: %d", at))
		}
		return f(c, all.open[at])
	}
}

func seek(c *call, d *descriptor) value {
	origins := map[int64]int64{io.SeekStart: 0, io.SeekCurrent: d.position, io.SeekEnd: d.Size}
	origin, isKnown := origins[c.args[2].Word]
	target := origin + c.args[1].Word
	switch {
	case !isKnown:
		return c.fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid whence setting: %d", c.args[2].Word))
	case target < 0 || target > maxLargeObject:
		return c.fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid large object seek target: %d", target))
	}
	d.position = target
	return tell(c, d)
}

func tell(c *call, d *descriptor) value {
	if c.site.Result.Kind == types.Int4 && d.position > math.MaxInt32 {
		return c.fail(sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "the position is out of range for large-object descriptor %d", c.args[0].Word))
	}
	return number(d.position)
}

func getLargeObject(c *call) value {
	offset, length := int64(0), int64(maxLargeObject)
	if len(c.args) > 1 {
		offset, length = c.args[1].Word, c.args[2].Word
	}
	if length < 0 {
		return c.fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "requested length cannot be negative"))
	}
	object, err := c.DB.LargeObject(c.oid(0))
	if err != nil {
		return c.fail(err)
	}
	if offset < 0 || offset > maxLargeObject {
		return c.fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid large object seek target: %d", offset))
	}
	return c.readLargeObject(object, offset, length)
}

func (c *call) readLargeObject(object *catalog.LargeObject, offset, length int64) value {
	length = max(min(length, object.Size-offset), 0)
	if length > maxRead {
		return c.fail(sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "large object read request is too large").WithHint("Read it in parts."))
	}
	data, err := c.mem.Alloc(int(length))
	if err == nil {
		err = object.ReadAt(data, offset)
	}
	c.Fail(err)
	return value{Datum: types.Datum{Bytes: data}}
}
