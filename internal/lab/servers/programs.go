package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// findProgram returns the path of the first of names that is on PATH, in the target directory of
// scripts/install-tools, or in /usr/sbin. debianPackage is suggested in the error.
func findProgram(debianPackage string, names ...string) (string, error) {
	directories := []string{"/usr/sbin"}
	if cacheDirectory, err := os.UserCacheDir(); err == nil {
		directories = []string{filepath.Join(cacheDirectory, "seckill", "tools", "bin"), "/usr/sbin"}
	}
	for i, name := range names {
		candidates := []string{name}
		for _, directory := range directories {
			candidates = append(candidates, filepath.Join(directory, name))
		}
		for _, candidate := range candidates {
			if path, err := exec.LookPath(candidate); err == nil && !isSymlinkTo(path, names[i+1:]) {
				return path, nil
			}
		}
	}
	return "", newNotInstalledError(strings.Join(names, " or "), debianPackage)
}

// ErrNotInstalled means that a server's program is missing.
var ErrNotInstalled = errors.New("is not installed")

func newNotInstalledError(program, debianPackage string) error {
	return fmt.Errorf("%s %w: run scripts/install-tools in a clone, or `apt-get install %s`",
		program, ErrNotInstalled, debianPackage)
}

// isSymlinkTo reports whether path resolves to a file with one of names, as MariaDB's mysqld resolves to mariadbd.
func isSymlinkTo(path string, names []string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && slices.Contains(names, filepath.Base(target))
}
