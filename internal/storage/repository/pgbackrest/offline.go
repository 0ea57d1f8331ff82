package pgbackrest

import (
	"bytes"
	"context"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// describeOffline places a backup of a stopped server at its last checkpoint, which only its pg_control has.
func describeOffline(ctx context.Context, files *tree, backup *repository.Backup) error {
	s := files.stanza
	release, err := version.ByMajor(s.clusters[s.current[backup.Label].Cluster].Version)
	if err != nil {
		return err
	}
	opened, err := files.Open(ctx, control.Path)
	file, isWhole := opened.(*wholeFile)
	if err != nil || !isWhole || file.Size() > maxInMemory {
		return sqlstate.Corrupt("it has no sound %s", control.Path)
	}
	var data bytes.Buffer
	if err := file.unpack(ctx, &data); err != nil {
		return file.damaged(file.stored().Object, err)
	}
	decoded, err := control.Decode(data.Bytes(), release)
	if err != nil {
		return err
	}
	backup.Timeline = decoded.Timeline
	backup.Start = walrecord.LSN(decoded.Redo)
	backup.Stop = walrecord.LSN(max(decoded.Checkpoint, decoded.MinRecovery))
	return nil
}
