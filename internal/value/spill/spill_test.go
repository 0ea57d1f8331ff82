package spill

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func newVectors(t *testing.T, mem *memctx.Context, columns []*types.Type) (vectors []*batch.Vector) {
	for _, column := range columns {
		v, err := batch.NewVector(mem, column.Kind)
		if err != nil {
			t.Fatal(err)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

// describe gives a row a form that compares with ==.
func describe(columns []*batch.Vector, row uint16) string {
	var text []byte
	for _, v := range columns {
		if d := v.Datum(row); v.IsNull(row) {
			text = append(text, "null;"...)
		} else {
			text = fmt.Appendf(text, "%d %d %s;", d.Word, len(d.Bytes), d.Bytes)
		}
	}
	return string(text)
}

// fillRandomly selects some rows, a few of them wider than a block.
func fillRandomly(random *rand.Rand, columns []*batch.Vector) (rows batch.Rows) {
	for _, v := range columns {
		v.Reset()
	}
	share, nullShare := random.Float64(), float64(random.IntN(3))/4
	for row := range uint16(batch.Capacity) {
		if random.Float64() > share {
			continue
		}
		rows = append(rows, row)
		for _, v := range columns {
			length := random.IntN(20)
			if random.IntN(2000) == 0 {
				length = BlockBytes - 200 + random.IntN(400)
			}
			v.Set(row, types.Datum{Word: int64(random.Uint64()), Bytes: bytes.Repeat([]byte{byte(row)}, length)})
			if random.Float64() < nullShare {
				v.SetNull(row)
			}
		}
	}
	return rows
}

func readAll(t *testing.T, mem *memctx.Context, run Run, vectors []*batch.Vector) (described []string) {
	for reader := run.NewReader(mem); ; {
		rows, err := reader.Read(vectors)
		if err != nil {
			t.Fatal(err)
		}
		if rows == nil {
			return described
		}
		for _, row := range rows {
			described = append(described, describe(vectors, row))
		}
	}
}

func TestInterleavedRunsReadBack(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		columns := make([]*types.Type, seed%20)
		for i := range columns {
			columns[i] = &types.Type{Kind: []types.Kind{types.Int8, types.Float8, types.Text}[random.IntN(3)]}
		}
		mem := memctx.NewPool().NewContext("test", memctx.Bump)
		buffers, vectors := mem.NewChild("buffers", memctx.Bump), newVectors(t, mem, columns)
		file := NewFolder(t.TempDir()).NewFile()
		writers, want := make([]*Writer, 3), make([][]string, 3)
		for i := range writers {
			writers[i] = file.NewWriter(buffers, NewCodec(columns))
		}
		for range 6 {
			i, rows := random.IntN(len(writers)), fillRandomly(random, vectors)
			if err := writers[i].Write(vectors, rows); err != nil {
				t.Fatal(err)
			}
			for _, row := range rows {
				want[i] = append(want[i], describe(vectors, row))
			}
		}
		for i, writer := range writers {
			run, err := writer.Finish()
			if err != nil {
				t.Fatal(err)
			}
			if got := readAll(t, buffers, run, vectors); !slices.Equal(got, want[i]) || run.Rows != int64(len(got)) {
				t.Fatalf("seed %d: read %d rows of %d, which differ from the %d written", seed, len(got), run.Rows, len(want[i]))
			}
		}
		if buffers.Bytes() != 0 {
			t.Errorf("seed %d: %d bytes of buffers outlive their runs", seed, buffers.Bytes())
		}
		file.Close()
		mem.Delete()
	}
}

// writeBytes writes a run of one-byte rows, which is what no columns encode to.
func writeBytes(file *File, mem *memctx.Context, value byte, n int) (Run, error) {
	writer := file.NewWriter(mem, NewCodec(nil))
	for range n {
		if err := writer.WriteRow([]byte{value}); err != nil {
			return Run{}, err
		}
	}
	return writer.Finish()
}

func TestGoroutinesShareAFile(t *testing.T) {
	mem := memctx.NewPool().NewContext("test", memctx.Bump)
	defer mem.Delete()
	file := NewFolder(t.TempDir()).NewFile()
	defer file.Close()
	var group sync.WaitGroup
	for value := range byte(4) {
		group.Go(func() {
			run, err := writeBytes(file, mem, value, 5*BlockBytes)
			reader := run.NewReader(mem)
			var got []byte
			for row := []byte{}; row != nil && err == nil; got = append(got, row...) {
				row, err = reader.ReadRow()
			}
			if err != nil || !bytes.Equal(got, bytes.Repeat([]byte{value}, 5*BlockBytes)) {
				t.Errorf("run %d came back as %d bytes, with error %v", value, len(got), err)
			}
		})
	}
	group.Wait()
}

func TestFilesArePrivateAndNameless(t *testing.T) {
	for _, create := range []func(string) (*os.File, error){createNameless, createAndUnlink} {
		folder := t.TempDir()
		handle, err := create(folder)
		if err != nil {
			t.Fatal(err)
		}
		if info, err := handle.Stat(); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("got %v and error %v, want mode 0600", info, err)
		}
		if names, err := os.ReadDir(folder); err != nil || len(names) != 0 {
			t.Errorf("the folder holds %v, with error %v", names, err)
		}
		if err := handle.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestUnusableFolder(t *testing.T) {
	mem := memctx.NewPool().NewContext("test", memctx.Bump)
	defer mem.Delete()
	folder := filepath.Join(t.TempDir(), "missing")
	file := NewFolder(folder).NewFile()
	defer file.Close()
	if _, err := writeBytes(file, mem, 0, 0); err != nil {
		t.Fatalf("an empty run needed the folder: %v", err)
	}
	_, err := writeBytes(file, mem, 0, 1)
	if !sqlstate.Is(err, sqlstate.UndefinedFile) || !strings.Contains(err.Error(), folder) ||
		!strings.Contains(sqlstate.From(err).Hint, "--temp-dir") {
		t.Errorf("got %#v", err)
	}
}

func TestFullDisk(t *testing.T) {
	folder := NewFolder("")
	err := folder.failure("write to", &os.PathError{Op: "write", Err: syscall.ENOSPC})
	if !sqlstate.Is(err, sqlstate.DiskFull) || !strings.Contains(sqlstate.From(err).Hint, "--temp-dir") {
		t.Errorf("got %#v", err)
	}
}

func TestOversizedRow(t *testing.T) {
	const columns, valueBytes = 2048, 1 << 20
	v := &batch.Vector{Bytes: [][]byte{make([]byte, valueBytes)}}
	codec := NewCodec(slices.Repeat([]*types.Type{{Kind: types.Bytea}}, columns))
	_, err := codec.Layout(make([]int, 2), slices.Repeat([]*batch.Vector{v}, columns), batch.First(1))
	if !sqlstate.Is(err, sqlstate.ProgramLimitExceeded) {
		t.Errorf("got %v", err)
	}
}
