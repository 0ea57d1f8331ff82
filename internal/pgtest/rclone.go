package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The one bucket of an S3 server, and its keys.
const (
	S3Bucket    = "backups"
	S3AccessKey = "test-access-key"
	S3SecretKey = "test-secret-key"
)

// ServeS3 serves a folder as s3://backups, read-only and on loopback, until the test ends, and returns the
// endpoint's URL. The flags are rclone's. It sees later changes to the folder only with --dir-cache-time=0.
func ServeS3(t testing.TB, folder string, flags ...string) (endpoint string) {
	t.Helper()
	return ServeUnsignedS3(t, folder, append(flags, "--auth-key", S3AccessKey+","+S3SecretKey)...)
}

// ServeUnsignedS3 is ServeS3 for requests that a proxy has changed, and so checks no signature.
func ServeUnsignedS3(t testing.TB, folder string, flags ...string) (endpoint string) {
	t.Helper()
	folder, err := filepath.Abs(folder)
	must(t, err)
	buckets := t.TempDir()
	must(t, os.Symlink(folder, filepath.Join(buckets, S3Bucket)))
	return "http://" + ServeRclone(t, "s3", buckets, flags...)
}

// S3Environment returns the variables that lead an AWS client to an endpoint of ServeS3, or to a proxy
// of one, and keep it from the user's own profiles and the host's metadata service.
func S3Environment(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=" + endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_ACCESS_KEY_ID=" + S3AccessKey, "AWS_SECRET_ACCESS_KEY=" + S3SecretKey, "AWS_SESSION_TOKEN=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_PROFILE=", "AWS_DEFAULT_PROFILE=", "AWS_REGION=", "AWS_DEFAULT_REGION=",
	}
}

// UseS3 sets S3Environment in this process until the test ends.
func UseS3(t testing.TB, endpoint string) {
	t.Helper()
	for _, variable := range S3Environment(endpoint) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// ServeRclone runs "rclone serve" on a folder, read-only and on loopback, until the test ends, and returns its HOST:PORT.
func ServeRclone(t testing.TB, protocol, folder string, flags ...string) (address string) {
	t.Helper()
	home := t.TempDir()
	log, err := os.Create(filepath.Join(home, "log"))
	must(t, err)
	defer func() { must(t, log.Close()) }()

	arguments := []string{"serve", protocol, folder, "--addr", "127.0.0.1:0", "--read-only", "--copy-links", "--config", ""}
	cmd := exec.Command(install(t, "install-rclone"), append(arguments, flags...)...)
	cmd.Env = []string{"HOME=" + home}
	cmd.Stderr = log
	cmd.SysProcAttr = new(syscall.SysProcAttr)
	dieWithParent(cmd.SysProcAttr)
	exited := make(chan struct{})
	must(t, startOnOwnThread(cmd, exited))
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have failed to start.
		<-exited
	})

	listening := regexp.MustCompile(`(127\.0\.0\.1:[1-9]\d*)\D`)
	timeout := time.After(startTimeout)
	for {
		text, _ := os.ReadFile(log.Name())
		if match := listening.FindSubmatch(text); match != nil {
			return string(match[1])
		}
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-exited:
		case <-timeout:
		}
		text, _ = os.ReadFile(log.Name())
		t.Fatalf("rclone did not start:\n%s", text)
	}
}

// startOnOwnThread starts a server, and closes exited when it has. To the kernel
// the parent is the thread that started it, so that must outlive the server.
func startOnOwnThread(cmd *exec.Cmd, exited chan<- struct{}) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // Killing it makes it fail, and a failed start is reported from the log.
	}()
	return <-started
}
