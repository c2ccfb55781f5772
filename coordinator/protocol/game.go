package protocol

import "regexp"

var gameID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// IsGameID says whether id is 1 to 64 letters, digits, dots, dashes or underscores,
// beginning with a letter or digit.
func IsGameID(id string) bool { return gameID.MatchString(id) }
