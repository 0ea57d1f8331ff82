package walg

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// sentinelVersion is the newest that is known. From it on, the list of files is an object of its own.
const sentinelVersion = 2

// sentinel is what WAL-G writes last, when a backup is finished.
type sentinel struct {
	Version        int
	LSN, FinishLSN uint64
	// DeltaLSN is the parent's LSN. DeltaFromLSN is its old name.
	DeltaFrom              string
	DeltaLSN, DeltaFromLSN uint64
	SystemIdentifier       uint64
	StartTime, FinishTime  time.Time

	UncompressedSize, CompressedSize, DataCatalogSize int64
	// Spec has an object for each tablespace, by its OID, among values of other kinds.
	Spec                  map[string]json.RawMessage
	FilesMetadataDisabled bool
}

// entry is a backup's folder, or its sentinel, or both.
type entry struct {
	label    string
	object   blob.Object
	sentinel sentinel
	// fault says why it is unusable in itself.
	fault string
}

// catalog reads the sentinels once, side by side.
func (p *prefix) catalog(ctx context.Context) (map[string]*entry, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.entries != nil {
		return p.entries, nil
	}
	objects, err := blob.ListAll(ctx, p.place.Store, p.backups)
	if err != nil {
		return nil, err
	}
	entries := map[string]*entry{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, object := range objects {
		label, isFinished := strings.CutSuffix(object.Name(), sentinelSuffix)
		if isFinished {
			e := &entry{label: label, object: object}
			entries[label] = e
			group.Go(func() error { return p.readSentinel(ctx, e) })
		} else if object.IsFolder && entries[label] == nil && timelineOf(label) != 0 {
			entries[label] = &entry{label: label, fault: "it is unfinished"}
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p.entries = entries
	return entries, nil
}

func (p *prefix) readSentinel(ctx context.Context, e *entry) error {
	text, err := blob.ReadAll(ctx, p.place.Store, e.object, 0, e.object.Size)
	if blob.IsMissing(err) {
		e.fault = "it has just expired"
		return nil
	}
	if err != nil {
		return err
	}
	s := &e.sentinel
	err = json.Unmarshal(text, s)
	switch {
	case s.Version > sentinelVersion:
		e.fault = fmt.Sprintf("its sentinel has version %d, which this pgsift does not know", s.Version)
	case err != nil:
		e.fault = damagedSentinel
	case s.LSN == 0 || timelineOf(e.label) == 0:
		e.fault = "it is not a backup that WAL-G made of PostgreSQL"
	case s.FinishTime.IsZero():
		return p.readTimes(ctx, e)
	}
	return nil
}

// readTimes is for an old sentinel. A backup whose times are not known can still be read.
func (p *prefix) readTimes(ctx context.Context, e *entry) error {
	text, err := blob.ReadAll(ctx, p.place.Store, blob.Object{Key: path.Join(p.backups, e.label, "metadata.json")}, 0, blob.ToEnd)
	if err != nil && !blob.IsMissing(err) {
		return err
	}
	var times struct {
		Start  time.Time `json:"start_time"`
		Finish time.Time `json:"finish_time"`
	}
	if json.Unmarshal(text, &times) == nil {
		e.sentinel.StartTime, e.sentinel.FinishTime = times.Start, times.Finish
	}
	return nil
}

// timelineOf returns 0 unless a label starts with "base_" and a segment's name.
func timelineOf(label string) uint32 {
	const digits = 8
	segment, isBackup := strings.CutPrefix(label, "base_")
	if !isBackup || len(segment) < digits {
		return 0
	}
	timeline, _ := strconv.ParseUint(segment[:digits], 16, 32) // A failure gives 0.
	return uint32(timeline)
}

// chainOf returns a backup and those that it builds on, newest first, or else why it is unusable.
func chainOf(entries map[string]*entry, e *entry) (chain []*entry, fault string) {
	if e.fault != "" {
		return nil, e.fault
	}
	for len(chain) < len(entries) {
		chain = append(chain, e)
		child := e.sentinel
		if child.DeltaFrom == "" {
			return chain, ""
		}
		e = entries[child.DeltaFrom]
		switch {
		case e == nil:
			return nil, fmt.Sprintf("it builds on %s, which is gone", child.DeltaFrom)
		case e.fault != "":
			return nil, fmt.Sprintf("it builds on %s, which is unusable: %s", e.label, e.fault)
		case !child.follows(e.sentinel):
			return nil, fmt.Sprintf("it builds on %s, which another backup has replaced", e.label)
		}
	}
	return nil, "it builds on itself"
}

// follows is needed since a later backup that starts in the same segment gets the same label.
func (s sentinel) follows(parent sentinel) bool {
	isOtherCluster := s.SystemIdentifier != 0 && parent.SystemIdentifier != 0 && s.SystemIdentifier != parent.SystemIdentifier
	return cmp.Or(s.DeltaLSN, s.DeltaFromLSN) == parent.LSN && !isOtherCluster
}

func (p *prefix) Backups(ctx context.Context) (backups []repository.Backup, _ error) {
	entries, err := p.catalog(ctx)
	for _, e := range entries {
		s := e.sentinel
		b := repository.Backup{
			Label: e.label, Kind: repository.Full, Parent: s.DeltaFrom, SystemID: s.SystemIdentifier, Timeline: timelineOf(e.label),
			Start: walrecord.LSN(s.LSN), Stop: walrecord.LSN(s.FinishLSN), Began: s.StartTime, Ended: s.FinishTime,
			Size: cmp.Or(s.DataCatalogSize, s.UncompressedSize), StoredSize: s.CompressedSize,
		}
		if s.DeltaFrom != "" || strings.Contains(e.label, "_D_") {
			b.Kind, b.Size = repository.Incremental, s.DataCatalogSize
		}
		_, b.Unusable = chainOf(entries, e)
		b.MayBeSound = e.fault != "" && e.fault != damagedSentinel
		backups = append(backups, b)
	}
	return backups, err
}

const damagedSentinel = "its sentinel is damaged"
