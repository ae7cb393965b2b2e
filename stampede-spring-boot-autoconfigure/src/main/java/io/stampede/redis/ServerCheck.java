package io.stampede.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Threads;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.SetupException;
import io.stampede.redis.client.ErrorReplies;
import io.stampede.redis.client.RedisDriver;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Script;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds out whether Redis refuses something that this node cannot do without. A known refusal counts at once. An error
 * that is known to pass never counts, as when the server is away, loading, full or a replica. Any other error counts if
 * the server gives it three times in a row.
 *
 * <p>It runs check.lua beside the first heartbeat. A command that is new to any script must be added there.
 */
final class ServerCheck {

    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final int DEEPEST_CAUSE = 12;
    private static final int TRIES = 3;
    private static final Duration BETWEEN_TRIES = Duration.ofMillis(400);

    /** The codes of errors that pass, then words for those without a code, as from a proxy that has no server. */
    private static final Pattern PASSING = Pattern.compile(
            "\\b(LOADING|BUSY|OOM|READONLY|MISCONF|NOREPLICAS|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|MOVED|ASK|REDIRECT)\\b"
                    + "|(?i:wrongtype|number of clients|non local key|rehashing|is down|script killed|upstream|backend"
                    + "|connect|timed? ?out|try again|retry|temporar|unavailable|throttl|limit|exceed)");

    private static final Pattern NOT_PERMITTED = Pattern.compile("NOPERM|ACL failure|user executing the script can't");
    private static final Pattern NOT_OFFERED = Pattern.compile(
            "unknown (redis )?command|not allowed from script|command (\\S+ )?(is )?(not allowed$|not supported|disabled)",
            Pattern.CASE_INSENSITIVE);

    /** Redis and its clients go on to quote a command's arguments, which could be a password. */
    private static final Pattern ARGUMENTS = Pattern.compile("(, with args|\\. channel:| script: ).*", Pattern.DOTALL);

    private static final String OFFER =
            "Stampede needs Lua scripts and the commands that its page on faults lists. Remove"
                    + " any rename-command for them from the server's configuration, or use a server that has them.";

    private record KnownRefusal(Pattern answer, String problem, String fix) {}

    /** @param known whether the error is one that no retry would change */
    private record ServerProblem(SetupException problem, boolean known) {}

    private final RedisDriver driver;
    private final String key;
    private final List<KnownRefusal> refusals;
    private final Time time;

    ServerCheck(RedisDriver driver, KeyLayout layout, Time time) {
        this.driver = driver;
        this.time = time;
        key = layout.roster(0) + "-check";
        refusals = List.of(
                new KnownRefusal(
                        Pattern.compile(
                                "WRONGPASS|NOAUTH|invalid password|without any password|no password is set|^DENIED"),
                        "Redis does not accept this application's credentials",
                        "Correct spring.data.redis.username and spring.data.redis.password. A Sentinel has its own, in"
                                + " spring.data.redis.sentinel.username and spring.data.redis.sentinel.password."),
                new KnownRefusal(
                        Pattern.compile("PKIX path|No subject alternative|No name matching"),
                        "This application does not accept Redis's certificate",
                        "Trust its issuer through spring.data.redis.ssl.bundle, and use a host name that it lists."),
                new KnownRefusal(
                        NOT_PERMITTED,
                        "This application's Redis user lacks a permission",
                        "Allow it +eval +evalsha, any command that the answer names, and the keys ~"
                                + key.substring(0, key.indexOf('{')) + "* with ACL SETUSER."),
                new KnownRefusal(NOT_OFFERED, "Redis does not offer a command", OFFER),
                new KnownRefusal(
                        Pattern.compile("DB index is out of range|SELECT is not allowed"),
                        "Redis does not have this application's database",
                        "Correct spring.data.redis.database."),
                new KnownRefusal(
                        Pattern.compile("cluster support disabled"),
                        "Redis is not a cluster",
                        "Set spring.data.redis.host in place of spring.data.redis.cluster.nodes."));
    }

    /** Asks on a connection of its own. The result comes within a few seconds, and never fails. */
    CompletableFuture<Optional<SetupException>> run() {
        CompletableFuture<RedisDriver.Connection> connecting = CompletableFuture.supplyAsync(
                driver::connect,
                task -> Threads.named("redis-check").newThread(task).start());
        return ask(connecting, TRIES)
                .whenComplete((result, failure) -> connecting.thenAccept(RedisDriver.Connection::close));
    }

    private CompletableFuture<Optional<SetupException>> ask(
            CompletableFuture<RedisDriver.Connection> connecting, int tries) {
        CompletableFuture<Optional<ServerProblem>> answer = connecting
                .thenCompose(connection -> connection.run(new Command(Script.CHECK, 0).key(key)))
                .handle((reply, failure) -> failure == null
                        ? ofCommands(reply)
                        : knownRefusal(Futures.unwrap(failure))
                                .or(() -> connecting.isCompletedExceptionally()
                                        ? Optional.empty()
                                        : unknownRefusal(failure)));
        return time.within(TIMEOUT.toNanos(), answer, Optional.empty()).thenCompose(found -> {
            if (found.isEmpty() || found.get().known || tries == 1) {
                return CompletableFuture.completedFuture(found.map(ServerProblem::problem));
            }
            return time.within(BETWEEN_TRIES.toNanos(), new CompletableFuture<Boolean>(), true)
                    .thenCompose(paused -> ask(connecting, tries - 1));
        });
    }

    private static Optional<ServerProblem> ofCommands(List<?> reply) {
        Set<String> forbidden = new TreeSet<>();
        Set<String> missing = new TreeSet<>();
        Optional<ServerProblem> other = Optional.empty();
        for (int i = 0; i < reply.size(); i += 2) {
            String command = new String((byte[]) reply.get(i), UTF_8);
            String error = new String((byte[]) reply.get(i + 1), UTF_8);
            if (NOT_PERMITTED.matcher(error).find()) {
                forbidden.add(command);
            } else if (NOT_OFFERED.matcher(error).find()) {
                missing.add(command);
            } else {
                other = other.or(() -> unlessPassing(command + " in scripts", error));
            }
        }
        if (!forbidden.isEmpty()) {
            return Optional.of(known(
                    "This application's Redis user may not run " + String.join(", ", forbidden)
                            + ", which Stampede needs.",
                    forbidden.stream()
                            .map(command -> "+" + command.toLowerCase(Locale.ROOT))
                            .collect(Collectors.joining(" ", "Allow it ", " with ACL SETUSER."))));
        }
        return missing.isEmpty()
                ? other
                : Optional.of(known("Redis does not let scripts run " + String.join(", ", missing) + ".", OFFER));
    }

    private Optional<ServerProblem> knownRefusal(Throwable failure) {
        return messages(failure, DEEPEST_CAUSE)
                .map(ServerCheck::withoutArguments)
                .flatMap(answer -> refusals.stream()
                        .filter(refusal -> refusal.answer.matcher(answer).find())
                        .map(refusal -> known(refusal.problem + ". The error was \"" + answer + "\".", refusal.fix)))
                .findFirst();
    }

    private static ServerProblem known(String problem, String fix) {
        return new ServerProblem(new SetupException(problem, fix), true);
    }

    private Optional<ServerProblem> unknownRefusal(Throwable failure) {
        return driver.isErrorReply(failure)
                ? unlessPassing("Stampede's scripts", ErrorReplies.text(failure))
                : Optional.empty();
    }

    private static Optional<ServerProblem> unlessPassing(String refused, String error) {
        String problem = "Redis keeps refusing " + refused + ". The error was \"" + withoutArguments(error) + "\".";
        return PASSING.matcher(error).find()
                ? Optional.empty()
                : Optional.of(new ServerProblem(new SetupException(problem, OFFER), false));
    }

    private static String withoutArguments(String message) {
        return ARGUMENTS.matcher(message).replaceFirst("").strip();
    }

    /** The innermost message comes first. A cluster's client reports each server's answer as a suppressed exception. */
    private static Stream<String> messages(Throwable failure, int depth) {
        Stream<String> inner = Stream.concat(Stream.ofNullable(failure.getCause()), Stream.of(failure.getSuppressed()))
                .filter(unused -> depth > 0)
                .flatMap(cause -> messages(cause, depth - 1));
        return Stream.concat(inner, Stream.ofNullable(failure.getMessage()));
    }
}
