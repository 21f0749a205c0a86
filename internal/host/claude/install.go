package claude

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"earshot/internal/home"
	"earshot/internal/host"
	"earshot/internal/text"
	"earshot/internal/version"
)

const (
	// oldest is the first version that loads a plugin from the skills folder, which needs no change to any setting.
	oldest   = "2.1.157"
	manifest = ".claude-plugin/plugin.json"
	// blurb tells Earshot's plugin from anything else of that name.
	blurb = "Puts this session within reach of your phone. Written by `earshot install claude`."
)

//go:embed plugin/register.js
var mod []byte

// ownFolder is Claude Code's config folder.
type ownFolder string

func findOwnFolder() (ownFolder, error) {
	dir, err := host.OwnFolder("CLAUDE_CONFIG_DIR", "~/.claude")
	return ownFolder(dir), err
}

func (f ownFolder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

func (f ownFolder) plugin(file string) string { return f.path("skills", "earshot", file) }

// pluginFiles returns the plugin's files by their paths inside it.
func pluginFiles(site host.Site) map[string][]byte {
	hook := func(matcher string, options object, flags ...string) object {
		argv := append([]string{site.Home.Binary(), "hook", name, "--home", string(site.Home)}, flags...)
		if runtime.GOOS != "windows" {
			// If Earshot's home is deleted, a hook that cannot start would show an error at every step.
			argv = append([]string{"/bin/sh", "-c", `[ ! -x "$0" ] || exec "$0" "$@"`}, argv...)
		}
		command := object{"type": "command", "command": argv[0], "args": argv[1:], "timeout": 10}
		maps.Copy(command, options)
		return object{"matcher": matcher, "hooks": []object{command}}
	}
	// The agent waits only for the hooks whose order matters, or that decide something.
	inOrder, aside := []object{hook("", nil)}, hook("", object{"async": true})
	hooks := object{
		"PreToolUse":        []object{aside, hook(toolPrefix+".*", nil, "--allow", strings.Join(site.Harmless, ","))},
		"PermissionRequest": []object{hook("", object{"timeout": (askLife + time.Minute).Seconds()})},
		"SubagentStop":      []object{aside},
	}
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "StopFailure", "SessionEnd"} {
		hooks[event] = inOrder
	}
	encode := func(value any) []byte {
		data, _ := json.MarshalIndent(value, "", "  ") // Maps of strings and numbers.
		return data
	}
	return map[string][]byte{
		manifest: encode(object{
			"name": "earshot", "version": version.Release, "description": blurb, "author": object{"name": "Earshot"},
			"hooks": []string{"./hooks/interrupt.json"},
		}),
		"hooks/hooks.json": encode(object{"hooks": hooks, "modules": []string{"./register.js"}}),
		// Apart, so that a version which does not know this event loses nothing else.
		"hooks/interrupt.json": encode(object{"hooks": object{"Interrupt": inOrder}}),
		"hooks/register.js":    bytes.Replace(mod, []byte(`{ binary: "", home: "" }`), encode(object{"binary": site.Home.Binary(), "home": site.Home}), 1),
		".mcp.json": encode(object{"mcpServers": object{"earshot": object{
			"command": site.Home.Binary(), "args": []string{"mcp", "--host", name}, "env": object{"EARSHOT_HOME": site.Home},
		}}}),
	}
}

func (f ownFolder) read(file string) []byte {
	data, _ := os.ReadFile(f.plugin(file))
	return data
}

func (f ownFolder) hasPlugin() bool { return bytes.Contains(f.read(manifest), []byte(blurb)) }

// hasPluginFor reports whether the plugin calls this home, and not another.
func (f ownFolder) hasPluginFor(dir home.Dir) bool {
	quoted, _ := json.Marshal(dir)
	return f.hasPlugin() && bytes.Contains(f.read("hooks/hooks.json"), quoted)
}

// writePlugin writes the manifest first, so that half a plugin is still known to be Earshot's.
func (f ownFolder) writePlugin(site host.Site) (changed bool, err error) {
	files := pluginFiles(site)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if bytes.Equal(f.read(file), files[file]) {
			continue
		}
		if err := home.WriteFile(f.plugin(file), files[file]); err != nil {
			return true, err
		}
		changed = true
	}
	return changed, nil
}

func install(ctx context.Context, site host.Site) ([]string, error) {
	f, err := findOwnFolder()
	if err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(f.plugin("")); len(entries) > 0 && !f.hasPlugin() {
		return nil, fmt.Errorf("%s holds something that Earshot did not write; move it away first", f.plugin(""))
	}
	if release := host.FindProgram(ctx, name).Version; tooOld(release) {
		return nil, fmt.Errorf("this is Claude Code %s, and the plugin needs %s or later; run `claude update`", release, oldest)
	}
	if changed, err := f.writePlugin(site); err != nil || !changed {
		return nil, err
	}
	changes := []string{"Claude Code: wrote the plugin " + f.plugin("") + ". Sessions that start from now on load it."}
	if len(site.Harmless) > 0 {
		changes = append(changes, "Claude Code: the plugin pre-approves "+strings.Join(site.Harmless, ", ")+".")
	}
	return changes, nil
}

func uninstall(context.Context, host.Site) ([]string, error) {
	f, err := findOwnFolder()
	if err != nil || !f.hasPlugin() {
		return nil, err
	}
	if err := os.RemoveAll(f.plugin("")); err != nil {
		return nil, err
	}
	// These go only if they are empty, and no links. Claude Code makes the first for each plugin.
	for _, folder := range []string{f.path("plugins", "data", "earshot-skills-dir"), f.path("skills"), f.path()} {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder)
		}
	}
	return []string{"Claude Code: removed the plugin " + f.plugin("") + "."}, nil
}

func refresh(site host.Site) error {
	f, err := findOwnFolder()
	if err == nil && f.hasPluginFor(site.Home) {
		_, err = f.writePlugin(site)
	}
	return err
}

func tooOld(release string) bool {
	return strings.Count(release, ".") == 2 && version.Build{Release: oldest}.NewerThan(version.Build{Release: release})
}

func inspect(ctx context.Context, site host.Site) host.Installation {
	i := host.FindProgram(ctx, name)
	f, err := findOwnFolder()
	if i.Connected = err == nil && f.hasPlugin(); !i.Connected {
		return i
	}
	var settings struct {
		DisableAllHooks bool           `json:"disableAllHooks"`
		EnabledPlugins  map[string]any `json:"enabledPlugins"`
	}
	data, _ := os.ReadFile(f.path("settings.json"))
	_ = json.NewDecoder(text.Decode(bytes.NewReader(data))).Decode(&settings) // Claude Code reports its own broken settings.
	_, missing := os.Stat(site.Home.Binary())
	const again = "run `earshot install claude`"
	switch {
	case tooOld(i.Version):
		i.Problem, i.Cure = "versions before "+oldest+" do not load the plugin", "run `claude update`"
	case settings.DisableAllHooks:
		i.Problem, i.Cure = "its hooks are switched off", "remove disableAllHooks from "+f.path("settings.json")
	case settings.EnabledPlugins["earshot@skills-dir"] == false:
		i.Problem, i.Cure = "the plugin is disabled", "run `claude plugin enable earshot@skills-dir`"
	case slices.ContainsFunc(slices.Collect(maps.Keys(pluginFiles(site))), func(file string) bool { return len(f.read(file)) == 0 }):
		i.Problem, i.Cure = "a file of the plugin is missing", again
	case !f.hasPluginFor(site.Home):
		i.Problem, i.Cure = "the plugin reports to another Earshot home", again
	case missing != nil:
		i.Problem, i.Cure = "the plugin calls "+site.Home.Binary()+", which is gone", again
	}
	return i
}
