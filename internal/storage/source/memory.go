package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// memory is a tree of files that needs no disk.
type memory struct {
	label string
	files map[string][]byte
}

// InMemory returns the given contents, by name, as Files. Messages show them under label.
func InMemory(label string, files map[string][]byte) Files { return &memory{label, files} }

func (m *memory) Path(name string) string { return path.Join(m.label, name) }

func (m *memory) ReadDir(name string) ([]string, error) {
	var entries []string
	for file := range m.files {
		if below, isInside := strings.CutPrefix(file, strings.TrimPrefix(name+"/", "./")); isInside {
			entry, _, _ := strings.Cut(below, "/")
			entries = append(entries, entry)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries), nil
}

func (m *memory) ReadFile(name string) ([]byte, error) {
	data, found := m.files[name]
	if !found {
		return nil, FileError(m.Path(name), fs.ErrNotExist)
	}
	return data, nil
}

func (m *memory) Size(name string) (int64, error) {
	data, err := m.ReadFile(name)
	return int64(len(data)), err
}

func (m *memory) Open(name string) (File, error) {
	data, err := m.ReadFile(name)
	return File{Bytes: data}, err
}

func (*memory) TablespaceLocation(uint32) (string, error) { return "", nil }

func (*memory) CheckUnchanged() error { return nil }
func (*memory) Close() error          { return nil }
