package conffile

import "strings"

// CommandLine is how a server was last started.
type CommandLine struct {
	Executable string
	// Directory is the argument of -D, or "". It is the data directory, or else a folder with a postgresql.conf that names that.
	Directory string
	// Settings override those of the files. They include config_file and data_directory.
	Settings []Setting
}

// optionsWithValue are the letters of the server's options that take an argument.
const optionsWithValue = "BCcDdfhkNprStW-"

// ParseCommandLine reads postmaster.opts. The server writes each argument between double quotes, and escapes nothing.
func ParseCommandLine(text string) CommandLine {
	executable, quoted, _ := strings.Cut(strings.TrimSpace(text), ` "`)
	line := CommandLine{Executable: executable}
	for arguments := strings.Split(strings.TrimSuffix(quoted, `"`), `" "`); len(arguments) > 0; arguments = arguments[1:] {
		letters, isOption := strings.CutPrefix(arguments[0], "-")
		if !isOption {
			continue
		}
		switches, option, value := letters, "", ""
		if at := strings.IndexAny(letters, optionsWithValue); at >= 0 {
			switches, option, value = letters[:at], letters[at:at+1], letters[at+1:]
		}
		if strings.Contains(switches, "e") {
			line.Settings = append(line.Settings, Assign("datestyle", "euro"))
		}
		if option != "" && value == "" && len(arguments) > 1 {
			arguments = arguments[1:]
			value = arguments[0]
		}
		switch option {
		case "D":
			line.Directory = value
		case "c", "-":
			name, value, _ := strings.Cut(value, "=")
			line.Settings = append(line.Settings, Assign(strings.ReplaceAll(name, "-", "_"), value))
		}
	}
	return line
}

// Last returns the value that settings end up giving a name, or "".
func Last(settings []Setting, name string) (value string) {
	for _, setting := range settings {
		if setting.Name == name {
			value = setting.Value
		}
	}
	return value
}
