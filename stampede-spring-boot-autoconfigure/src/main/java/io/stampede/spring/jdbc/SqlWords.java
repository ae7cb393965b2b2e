package io.stampede.spring.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * The words of some SQL, in lower case. There is no grammar here: any word may be a table's name, so no dialect can hide
 * one.
 *
 * <p>Comments and strings are skipped. Databases disagree on where some of those end, as after a backslash. From such a
 * place on nothing is skipped, which can only add words.
 */
final class SqlWords {

    /** What the SQL may do, from least to most. */
    enum Effect {
        READS,
        WRITES,
        /** It may write any table, and may commit. A procedure's call is an example. */
        UNKNOWN
    }

    private static final Set<String> DDL = Set.of("create", "alter", "drop", "rename");

    final List<String> names = new ArrayList<>(32);

    /** The words that an opening parenthesis follows. */
    final List<String> calls = new ArrayList<>();

    private final String sql;
    private Effect effect = Effect.READS;
    private String previous = "";
    private boolean atStart = true;
    private boolean skips = true;

    /** The character that has opened a quoted name, or 0 outside one. */
    private char quote;

    SqlWords(String text) {
        sql = text.toLowerCase(Locale.ROOT);
        for (int at = 0; at < sql.length(); ) {
            char c = sql.charAt(at);
            at = c == ' ' ? at + 1 : isInWord(c) ? readWord(at) : readSymbol(at);
        }
    }

    static boolean isInWord(int c) {
        return (c >= 'a' && c <= 'z') || c == '_' || Character.isLetterOrDigit(c);
    }

    private int readWord(int start) {
        int end = start;
        while (end < sql.length() && isInWord(sql.charAt(end))) {
            end++;
        }
        String word = sql.substring(start, end);
        names.add(word);
        if (quote == 0 || atStart) {
            Effect own = effectOf(word);
            effect = own.compareTo(effect) > 0 ? own : effect;
        }
        atStart = false;
        previous = word;
        return end;
    }

    private Effect effectOf(String word) {
        return switch (word) {
            case "select", "with", "values", "table", "explain", "show" -> Effect.READS;
            case "set", "reset", "savepoint", "release", "rollback", "lock", "listen", "notify" -> Effect.READS;
            case "insert", "delete", "merge", "into" -> Effect.WRITES;
            case "update" -> previous.equals("for") || previous.equals("key") ? Effect.READS : Effect.WRITES;
            // These can hide in a batch that has no semicolons, or in a set.
            case "exec", "execute", "autocommit", "create", "drop" -> Effect.UNKNOWN;
            default -> atStart ? Effect.UNKNOWN : Effect.READS;
        };
    }

    /** Returns where to go on. */
    private int readSymbol(int at) {
        char c = sql.charAt(at);
        int next = at + 1;
        if (quote != 0) {
            skips = c != '\\';
            quote = c == quote || !skips ? 0 : quote;
        } else if (c == '(') {
            calls.add(previous);
        } else if (c == ';') {
            atStart = true;
        } else if (c == '$' || c == '#' || (c == '/' && sql.startsWith("//", at))) {
            skips = false;
        } else if (skips && (c == '"' || c == '`')) {
            quote = c;
        } else if (skips && c == '\'') {
            next = skip(at + 1, "'", "\\");
        } else if (skips && sql.startsWith("/*", at)) {
            next = skip(at + 2, "*/", "/*");
        } else if (skips && sql.startsWith("--", at)) {
            next = skip(at + 2, "\n", "\r");
        }
        if (atStart && !skips && "-/#".indexOf(c) >= 0) {
            // A word of this comment would pass for the statement's first.
            effect = Effect.UNKNOWN;
        }
        return next;
    }

    /** Skips to the end of a string or a comment, unless it holds something that leaves its end in doubt. */
    private int skip(int from, String end, String doubtful) {
        int found = sql.indexOf(end, from);
        int to = found < 0 ? sql.length() : found;
        skips = !sql.substring(from, to).stripTrailing().contains(doubtful);
        return skips ? to + end.length() : from;
    }

    Effect effect() {
        return effect;
    }

    boolean mayDelete() {
        return names.contains("delete");
    }

    boolean mayChangeSchema() {
        return effect == Effect.UNKNOWN && DDL.stream().anyMatch(names::contains);
    }

    boolean readsFromSomewhere() {
        return names.contains("from") || names.contains("table");
    }

    /** For a name that is not one word, such as {@code order items}. */
    boolean contains(String name) {
        return sql.contains(name) || sql.contains(name.replace("\"", "\"\""));
    }
}
