package blob

import (
	"cmp"
	"context"
)

// Open returns the store that a path or a URL lies in, and its key there. It does not ask whether
// anything is there. The store outlives ctx, and the caller closes it.
func Open(ctx context.Context, location string, settings Settings) (store Store, key string, err error) {
	l, err := parseLocation(location)
	if err != nil {
		return nil, "", err
	}
	r := &remote{root: l.scheme + "://" + l.root, timeout: cmp.Or(settings.Timeout, defaultTimeout)}
	switch l.scheme {
	case "file":
		return Local, l.key, nil
	case "s3":
		err = r.openS3(ctx, l.root, settings)
	case "gs":
		err = r.openGCS(ctx, l.root, settings)
	case "azure":
		err = r.openAzure(l, settings)
	case "sftp":
		err = r.openSFTP(l.root, settings.SFTP)
	}
	if err != nil {
		return nil, "", err
	}
	return r, l.key, nil
}
