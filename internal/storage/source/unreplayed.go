package source

// Unreplayed returns a cluster's files as they lie, although they may not be
// consistent. It is for a caller that follows the WAL itself, and does not own files.
func Unreplayed(files Files) (Source, error) {
	file, err := ReadControl(files)
	if err != nil {
		return nil, err
	}
	return newStopped(files, file), nil
}
