package io.stampede.spring.startup;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.StampedeSafe;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.spring.startup.Callers.Reads;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.OverridingClassLoader;

@ExtendWith(OutputCaptureExtension.class)
class SelfInvocationTest extends FleetTest {

    private static List<String> callers(CharSequence text) {
        return Pattern.compile("\\.(\\w+) calls \\S+ on 'this'")
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private Node start(Class<?> bean) {
        return app(bean).properties("stampede.defaults.ttl=1h").start();
    }

    @Test
    void namesExactlyTheMethodsWhoseCallsMissTheCache(CapturedOutput log) throws Exception {
        Reads reads = start(Reads.class).bean(Reads.class);

        List<String> missing = new ArrayList<>();
        long id = 0;
        for (Method method : Reads.class.getMethods()) {
            if (method.getReturnType() == String.class
                    && method.getParameterCount() == 1
                    && method.getParameterTypes()[0] != String.class) {
                id++;
                Object first = method.invoke(reads, id);
                database.write(id);
                if (!first.equals(method.invoke(reads, id))) {
                    missing.add(method.getName());
                }
            }
        }

        assertThat(missing).allMatch(name -> name.startsWith("bad"));
        assertThat(callers(log)).hasSize(7).hasSameElementsAs(missing);
        assertThat(log.getAll())
                .containsPattern("Reads.badDirect calls find\\(Long\\) on 'this' \\(Callers.java:\\d+\\)")
                .contains("is not cached", "another bean", "@Lazy");
    }

    @Test
    void notesEachCallOnTheCacheThatItBypasses(CapturedOutput log) {
        Node node = start(Callers.Writes.class);

        assertThat(callers(log)).containsExactlyInAnyOrder("badRecursion", "badRemoval", "badWarmUp");
        assertThat(callers(node.engine("items").stats().selfInvocations().toString()))
                .containsExactlyInAnyOrder("badRemoval", "badWarmUp");
        assertThat(log.getAll()).contains("evicts nothing");
    }

    @ParameterizedTest
    @ValueSource(classes = {Callers.InjectsItself.class, Callers.LooksItselfUp.class})
    void skipsAClassWithAFieldOfItsOwnType(Class<?> bean, CapturedOutput log) {
        start(bean);

        assertThat(callers(log)).isEmpty();
    }

    @Test
    void readsALazyBeanWithoutCreatingIt(CapturedOutput log) {
        Node node = app().prepared(
                        context -> context.registerBean("lazy", Counter.class, bean -> bean.setLazyInit(true)))
                .start();

        assertThat(callers(log)).containsExactly("get");
        assertThat(node.context().getBeanFactory().containsSingleton("lazy")).isFalse();
    }

    public static class Counter {
        private int loads;

        @StampedeSafe(ttl = "1h")
        public Integer next() {
            return ++loads;
        }

        public Integer get() {
            return next();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"absent", "truncated", "newer"})
    void startsAndCachesWhateverTheClassFileIs(String fault, CapturedOutput log) throws Exception {
        byte[] bytes;
        try (InputStream in = Counter.class.getResourceAsStream("SelfInvocationTest$Counter.class")) {
            bytes = in.readAllBytes();
        }
        ClassLoader loader = new OverridingClassLoader(getClass().getClassLoader()) {
            @Override
            protected boolean isEligibleForOverriding(String name) {
                return name.startsWith(SelfInvocationTest.class.getName());
            }

            @Override
            public InputStream getResourceAsStream(String name) {
                if (!name.endsWith("$Counter.class")) {
                    return super.getResourceAsStream(name);
                }
                // A future version, with a kind of constant that does not exist today.
                byte[] newer = bytes.clone();
                newer[7] = 120;
                newer[10] = 99;
                return fault.equals("absent")
                        ? null
                        : new ByteArrayInputStream(fault.equals("newer") ? newer : Arrays.copyOf(bytes, 200));
            }
        };
        Class<?> type = loader.loadClass(Counter.class.getName());

        Object bean = app(type)
                .prepared(context -> context.setClassLoader(loader))
                .start()
                .bean(type);

        Method next = type.getMethod("next");
        assertThat(List.of(next.invoke(bean), next.invoke(bean))).containsExactly(1, 1);
        assertThat(callers(log)).isEmpty();
    }
}
