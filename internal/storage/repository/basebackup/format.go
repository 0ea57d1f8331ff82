// Package basebackup reads PostgreSQL's own backups from a store: plain or in tar format, full or
// incremental, one or a folder of them. It also reads a stopped data directory, and a folder of WAL.
package basebackup
