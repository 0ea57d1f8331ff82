package blob

import "time"

// Settings are what a backup tool's configuration says of how to reach its store.
// Whatever is left empty comes from the vendor's own variables, files and credential chain.
type Settings struct {
	// Endpoint is a URL, for a service other than the vendor's own. Azure's is that of the account.
	Endpoint string
	// CAFile has further certificates to trust. SkipVerify accepts any.
	CAFile     string
	SkipVerify bool
	// Timeout is how long the store may be silent before it is asked again. The pauses between attempts scale with it.
	Timeout time.Duration

	S3    S3Settings
	GCS   GCSSettings
	Azure AzureSettings
	SFTP  SFTPSettings
}

// S3Settings are those for s3://BUCKET/KEY.
type S3Settings struct {
	Region, Profile             string
	AccessKey, SecretKey, Token string
	// PathStyle and HostStyle say where the bucket's name goes. With neither, it is in the path only for a given endpoint.
	PathStyle, HostStyle bool
	RequesterPays        bool
	// CustomerKey is an SSE-C key, in base64.
	CustomerKey string
}

// GCSSettings are those for gs://BUCKET/KEY.
type GCSSettings struct {
	// KeyFile is a service account's. Token is an access token.
	KeyFile, Token string
}

// AzureSettings are those for azure://CONTAINER/KEY.
type AzureSettings struct{ Account, Key, SAS string }

// SFTPSettings are those for sftp://USER@HOST:PORT/PATH.
type SFTPSettings struct {
	Password, KeyFile, KeyPassphrase string
	// KnownHosts replaces the user's and the system's files.
	KnownHosts []string
}
