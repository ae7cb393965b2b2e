package io.stampede.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stampede.testing.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Records the commands that a server runs, through {@code MONITOR}. */
final class Monitor implements AutoCloseable {

    /** One command with its arguments, escaped as Redis prints them. */
    record Seen(boolean inScript, List<String> words) {

        boolean callsScript() {
            return words.get(0).matches("(?i)eval(sha)?");
        }

        /** The keys that a call of a script names. */
        List<String> keys() {
            return words.subList(3, 3 + Integer.parseInt(words.get(2)));
        }
    }

    private static final Pattern WORD = Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"");
    private static final String END = "the end of the recording";

    private final RedisServer server;
    private final Socket socket;
    private final BufferedReader lines;

    Monitor(RedisServer server) throws IOException {
        this.server = server;
        socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
        socket.setSoTimeout(30_000);
        lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
        socket.getOutputStream().write("MONITOR\r\n".getBytes(ISO_8859_1));
        lines.readLine();
    }

    /** The commands since the last call. Those of a script follow the command that called it. */
    List<Seen> drain() throws IOException {
        server.cli("ECHO", END);
        List<Seen> seen = new ArrayList<>();
        for (String line = lines.readLine(); !line.contains(END); line = lines.readLine()) {
            seen.add(new Seen(
                    line.substring(0, line.indexOf(']')).endsWith(" lua"),
                    WORD.matcher(line).results().map(word -> word.group(1)).toList()));
        }
        return seen;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
