package io.stampede.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.core.store.Count;
import io.stampede.differential.Call.Target;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.aop.Advisor;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.NamedCacheResolver;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Makes the same generated calls, one at a time, on an application that Spring caches and on one whose caches are
 * adopted. Spring's answers are the expected ones. With a shared cache the calls are spread over two nodes.
 *
 * <p>A commit removes what was loaded into a key that the transaction has written, since it may be old. So after the commit of
 * a transaction that both loads and writes, both sides begin again with empty caches.
 *
 * <p>{@code -Ddifferential.seed} and {@code -Ddifferential.rounds} give other sequences, and more of them.
 */
class SameAnswersTest extends FleetTest {

    private static final long SEED = Long.getLong("differential.seed", 1);
    private static final int ROUNDS = Integer.getInteger("differential.rounds", 1);
    private static final int CALLS = 30;
    private static final int CALLS_ON_REDIS = 8;
    private static final int MOST_DIFFERENCES = 5;

    private static final List<String> ADOPTED = List.of("a", "b", "lists", "numbers", "nothing", "byList", "shapes");
    static final String NOT_ADOPTED = "spring";

    private static final List<Class<?>> BEANS = List.of(
            ReadingBeans.Keys.class,
            ReadingBeans.Reads.class,
            WritingBeans.Writes.class,
            WritingBeans.Combinations.class,
            TypedBeans.ReturnTypes.class,
            TypedBeans.Lists.class,
            TypedBeans.Numbers.class,
            InheritingBeans.Configured.class,
            InheritingBeans.WholeClass.class,
            InheritingBeans.Child.class,
            AspectBeans.Advised.class,
            DirectUse.class);

    private static final List<Target> TARGETS = BEANS.stream()
            .flatMap(bean -> Stream.of(bean.getMethods())
                    .filter(method -> method.getDeclaringClass() != Object.class && !method.isBridge())
                    .map(method -> new Target(bean, method)))
            .sorted(Comparator.comparing(target -> target.method().getName()))
            .toList();

    /** Plain readers of each kind of key, which show what the other calls have done to the caches. */
    private static final List<Target> OBSERVERS = Stream.of(
                    "plain",
                    "plainInB",
                    "notAdopted",
                    "noArgument",
                    "twoArguments",
                    "byRecord",
                    "byList",
                    "shapedAsList",
                    "shapedAsArguments",
                    "shapedAsLong")
            .flatMap(name ->
                    TARGETS.stream().filter(target -> target.method().getName().equals(name)))
            .toList();

    @EnableCaching
    @EnableTransactionManagement
    static class Caching {

        /** It is registered after Spring's advisor, and so runs inside it. */
        @org.springframework.context.annotation.Bean
        static Advisor inner() {
            return new AspectBeans.Unordered("Inner");
        }

        @org.springframework.context.annotation.Bean
        PlatformTransactionManager transactionManager() {
            SingleConnectionDataSource source =
                    new SingleConnectionDataSource("jdbc:h2:mem:", /* suppressClose= */ true);
            return new DataSourceTransactionManager(source);
        }

        @org.springframework.context.annotation.Bean
        KeyGenerator lastArgument() {
            return (bean, method, arguments) -> Objects.toString(arguments[arguments.length - 1], "x");
        }

        @org.springframework.context.annotation.Bean
        CacheResolver springOnly(CacheManager manager) {
            return new NamedCacheResolver(manager, NOT_ADOPTED);
        }

        @org.springframework.context.annotation.Bean
        CacheResolver byArgument(CacheManager manager) {
            return call -> List.of(manager.getCache("x".equals(call.getArgs()[0]) ? "a" : "b"));
        }
    }

    private Setup setup;
    private List<Node> spring;
    private List<Node> adopted;

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = "REDIS.*")
    void adoptionChangesNoAnswerInProcess(Setup setup) {
        start(setup);
        assertSameAnswers();
    }

    @Slow
    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "REDIS.*")
    void adoptionChangesNoAnswerOnRedis(Setup setup) {
        start(setup);
        assertSameAnswers();
    }

    @ParameterizedTest
    @ValueSource(strings = {"stampede.caches.a.null-ttl=0", "stampede.caches.b.enabled=false"})
    void aCacheThatBehavesDifferentlyIsFoundOut(String property) {
        start(Setup.MAP, property);

        assertThat(differences(1, 1)).hasSize(1);
    }

    private void assertSameAnswers() {
        assertThat(differences(ROUNDS, MOST_DIFFERENCES))
                .as(setup + ", seed " + SEED)
                .isEmpty();
        for (String cache : List.of("a", "b", "lists", "numbers", "shapes")) {
            assertThat(adopted.stream()
                            .mapToLong(node -> node.count(cache, Count.MISS))
                            .sum())
                    .as("loads of " + cache + " that went through Stampede")
                    .isPositive();
        }
    }

    private void start(Setup chosen, String... properties) {
        setup = chosen;
        Node plain = application(true).properties("stampede.enabled=false").start();
        spring = List.of(plain, plain);
        adopted = pair(application(false)
                .properties("stampede.defaults.adopt=true", "stampede.caches." + NOT_ADOPTED + ".adopt=false")
                .properties(properties));
    }

    /** All nodes of an application share one source. */
    private App application(boolean plain) {
        App app = app(setup.isShared() ? Mode.LEASE : Mode.LOCAL);
        if (setup == Setup.REDISSON) {
            // Its keys have no prefix, so each side has a server of its own.
            Config config = new Config();
            config.setThreads(2)
                    .setNettyThreads(2)
                    .useSingleServer()
                    .setAddress("redis://" + closing(RedisServer.start()).address())
                    .setConnectionMinimumIdleSize(2);
            RedissonClient redisson = Redisson.create(config);
            closing(() -> redisson.shutdown(0, 1, TimeUnit.SECONDS));
            app.bean(RedissonClient.class, redisson);
        }
        return app.with(Caching.class)
                .with(BEANS.toArray(Class<?>[]::new))
                .bean(Source.class, new Source())
                .prepared(context -> {
                    context.registerBean("outer", Advisor.class, () -> new AspectBeans.Unordered("Outer"));
                    context.registerBean(
                            "cacheManager",
                            CacheManager.class,
                            () -> setup.manager(context, prefix + "-" + plain + ":", plain));
                    context.getBeanFactory().registerSingleton("regions", new ArrayList<>(List.of("y")));
                });
    }

    /** In each round, every method is the subject of one sequence. Returns a shortest sequence for each difference. */
    private List<String> differences(int rounds, int most) {
        Random random = new Random(SEED);
        Map<List<String>, String> found = new TreeMap<>(Comparator.comparing(Object::toString));
        for (int i = 0; i < rounds * TARGETS.size() && found.size() < most; i++) {
            List<Call> calls = sequence(TARGETS.get(i % TARGETS.size()), random);
            if (firstDifference(calls) != null) {
                List<Call> shortest = shrunk(calls);
                found.putIfAbsent(
                        shortest.stream()
                                .map(call -> call.target().method().getName())
                                .toList(),
                        "\n" + shortest + "\n    " + firstDifference(shortest));
            }
        }
        return List.copyOf(found.values());
    }

    /** A sequence uses only a few methods, so that each meets its own entries and those of the others. */
    private List<Call> sequence(Target subject, Random random) {
        List<Target> siblings =
                TARGETS.stream().filter(each -> each.bean() == subject.bean()).toList();
        List<Target> few = List.of(
                subject,
                subject,
                subject,
                Call.pick(siblings, random),
                Call.pick(TARGETS, random),
                Call.pick(TARGETS, random),
                OBSERVERS.get(0),
                Call.pick(OBSERVERS, random));
        List<Call> calls = new ArrayList<>();
        int length = setup.isShared() ? CALLS_ON_REDIS : CALLS;
        Call.Transaction transaction = null;
        for (int i = 0; i < length; i++) {
            if (random.nextInt(transaction == null ? 4 : 2) == 0) {
                transaction =
                        transaction == null ? new Call.Transaction(i, random.nextInt(2), random.nextInt(3) > 0) : null;
            }
            calls.add(Call.random(Call.pick(few, random), setup, transaction, random));
            if (i == 0 || i == length - 1) {
                OBSERVERS.stream()
                        .filter(observer -> !setup.isShared() || few.contains(observer))
                        .forEach(observer -> calls.add(Call.random(observer, setup, null, random)));
            }
        }
        return calls;
    }

    private List<Call> shrunk(List<Call> calls) {
        List<Call> shortest = calls;
        for (int i = calls.size() - 1; i >= 0; i--) {
            List<Call> fewer = new ArrayList<>(shortest);
            fewer.remove(i);
            if (firstDifference(fewer) != null) {
                shortest = fewer;
            }
        }
        return shortest;
    }

    /** Null if all answers are the same. */
    private String firstDifference(List<Call> calls) {
        List<String> expected = answers(calls, spring);
        List<String> actual = answers(calls, adopted);
        return IntStream.range(0, calls.size())
                // Redisson's retrieve with a loader gives callers its own stand-in for null, which is no answer to
                // copy.
                .takeWhile(i -> !expected.get(i).contains("org.redisson.spring.cache.NullValue"))
                .filter(i -> !actual.get(i).equals(expected.get(i)))
                .mapToObj(
                        i -> calls.get(i) + ": Spring " + expected.get(i) + ", but the adopted cache " + actual.get(i))
                .findFirst()
                .orElse(null);
    }

    private List<String> answers(List<Call> calls, List<Node> nodes) {
        empty(nodes.get(0));
        nodes.get(0).bean(Source.class).reset();
        List<String> answers = new ArrayList<>();
        while (answers.size() < calls.size()) {
            Call.Transaction transaction = calls.get(answers.size()).transaction();
            List<Call> together = calls.stream()
                    .skip(answers.size())
                    .takeWhile(call -> Objects.equals(call.transaction(), transaction))
                    .toList();
            if (transaction == null) {
                together.forEach(call -> answers.add(call.answer(nodes)));
                continue;
            }
            boolean dropsLoads = transaction.commits()
                    && together.stream().anyMatch(call -> call.target().loads())
                    && together.stream().anyMatch(call -> call.target().writes());
            try {
                new TransactionTemplate(nodes.get(transaction.node()).bean(PlatformTransactionManager.class))
                        .executeWithoutResult(status -> {
                            together.forEach(call -> answers.add(call.answer(nodes)));
                            if (!transaction.commits()) {
                                status.setRollbackOnly();
                            }
                        });
            } catch (RuntimeException e) {
                // A put that is left out cannot throw.
                String thrown = dropsLoads ? "" : ", and the commit throws " + e.getClass();
                answers.add(answers.remove(answers.size() - 1) + thrown);
            }
            if (dropsLoads) {
                empty(nodes.get(0));
            }
        }
        return answers;
    }

    private void empty(Node node) {
        CacheManager manager = node.bean(CacheManager.class);
        Runnable emptying = () -> Stream.concat(ADOPTED.stream(), Stream.of(NOT_ADOPTED))
                .forEach(cache -> manager.getCache(cache).invalidate());
        emptying.run();
        if (setup.hasTenants()) {
            Tenant.run("other", emptying);
        }
    }
}
