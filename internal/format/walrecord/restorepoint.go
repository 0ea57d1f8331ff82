package walrecord

import "bytes"

// RestorePointName decodes a RestorePoint record.
func (r *Record) RestorePointName() (string, error) {
	const timeSize, maxFileNameLength = 8, 64
	c := Read(r.Main)
	c.Skip(timeSize)
	name, _, _ := bytes.Cut(c.Bytes(maxFileNameLength), []byte{0})
	return string(name), c.Err()
}
