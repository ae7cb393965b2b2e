package io.stampede.untouched;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Stampede;
import io.stampede.StampedeSafe;
import io.stampede.autoconfigure.StampedeEndpointAutoConfiguration;
import io.stampede.autoconfigure.StampedeTelemetryAutoConfiguration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** A pointcut that goes by the names of methods, and names no package, also matches methods of Stampede's own beans. */
class BroadPointcutTest {

    @Aspect
    static class Audit {
        private final List<String> calls = new CopyOnWriteArrayList<>();

        @Before("execution(* find*(..)) || execution(* evict*(..)) || execution(* current*(..))")
        void note(JoinPoint call) {
            calls.add(call.getSignature().getName());
        }
    }

    /** It stands for any pointcut that happens to match one of those beans. */
    @Aspect
    static class EveryBeanOfOurs {
        @Before("execution(* io.stampede..*(..)) && !within(io.stampede.untouched..*) && !target(io.stampede.Stampede)")
        void refuse(JoinPoint call) {
            throw new AssertionError(call + " was advised");
        }
    }

    static class Names {
        private int loads;

        @StampedeSafe(ttl = "1h")
        public String findName() {
            return "name " + ++loads;
        }
    }

    static class Plain {
        public void findNothing() {}
    }

    private static ApplicationContextRunner withAspect(Setup setup, Class<?> aspect) {
        return setup.runner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class,
                        StampedeTelemetryAutoConfiguration.class,
                        StampedeEndpointAutoConfiguration.class))
                .withPropertyValues("management.endpoints.web.exposure.include=*")
                .withBean(aspect);
    }

    @ParameterizedTest
    @EnumSource
    void theAspectSeesOnlyTheApplicationsCalls(Setup setup) {
        withAspect(setup, Audit.class).withBean(Plain.class).run(context -> {
            context.getBean(Plain.class).findNothing();

            assertThat(context.getBean(Audit.class).calls).containsExactly("findNothing");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theStampedeBeanIsAdvisedLikeAnyOther(boolean enabled) {
        withAspect(Setup.WITH_A_CACHE, Audit.class)
                .withPropertyValues("stampede.enabled=" + enabled)
                .run(context -> {
                    context.getBean(Stampede.class).evictTag("shelf");

                    assertThat(context.getBean(Audit.class).calls).containsExactly("evictTag");
                });
    }

    @Test
    void noInternalBeanIsAdvised() {
        withAspect(Setup.WITH_A_CACHE, EveryBeanOfOurs.class)
                .withBean(Names.class)
                .run(context -> {
                    context.getBean(Names.class).findName();

                    assertThat(context.getBean(Names.class).findName()).isEqualTo("name 1");
                });
    }
}
