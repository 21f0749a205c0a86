package adapter

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"earshot/internal/home"
)

//go:embed link.js
var client []byte

// Write makes folder hold the files of the directory root in plugin, and link.js set up for the home.
// The files import it as "../../adapter/link.js", which is where it is in the source tree.
// Write reports whether anything had to change.
func Write(folder string, plugin fs.FS, root string, dir home.Dir) (changed bool, err error) {
	put := func(name string, content []byte) error {
		target := filepath.Join(folder, filepath.FromSlash(name))
		if old, err := os.ReadFile(target); err == nil && bytes.Equal(old, content) {
			return nil
		}
		changed = true
		return home.WriteFile(target, content)
	}
	if err := put("link.js", bytes.Replace(client, []byte(`{ binary: "", home: "" }`), site(dir), 1)); err != nil {
		return changed, err
	}
	err = fs.WalkDir(plugin, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(plugin, name)
		if err != nil {
			return err
		}
		content = bytes.ReplaceAll(content, []byte(`"../../adapter/link.js"`), []byte(`"./link.js"`))
		return put(strings.TrimPrefix(name, path.Clean(root)+"/"), content)
	})
	return changed, err
}

// Serves reports whether Write has set folder up for this home, and not for another.
func Serves(folder string, dir home.Dir) bool {
	installed, _ := os.ReadFile(filepath.Join(folder, "link.js"))
	return bytes.Contains(installed, site(dir))
}

func site(dir home.Dir) []byte {
	encoded, _ := json.Marshal(map[string]string{"binary": dir.Binary(), "home": string(dir)}) // Strings always encode.
	return encoded
}
