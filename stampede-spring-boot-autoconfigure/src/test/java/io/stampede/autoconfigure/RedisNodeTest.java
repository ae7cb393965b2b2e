package io.stampede.autoconfigure;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Backend;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.objects.copy.ValueCopier;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class RedisNodeTest extends FleetTest {

    private final Node app = app(Mode.LEASE).start();
    private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    private final RedisNode node = new RedisNode(
            beans,
            app.context().getEnvironment(),
            StampedeProperties.of(app.context().getEnvironment()).redis(),
            new ValueCopier(),
            app.bean(Time.class));

    @BeforeEach
    void shareTheApplicationsRuntime() {
        beans.registerSingleton("runtime", app.bean(CacheRuntime.class));
    }

    @Test
    void aBeanUnderConstructionJoinsWhileAnotherThreadWaitsForTheConnectionFactory() throws Exception {
        node.start();
        Gate constructing = new Gate();
        beans.registerBeanDefinition(
                "factory",
                new RootBeanDefinition(RedisConnectionFactory.class, () -> app.bean(RedisConnectionFactory.class)));
        beans.registerBeanDefinition("warmUp", new RootBeanDefinition(Backend.class, () -> {
            constructing.pass();
            return node.join();
        }));
        Caller<Backend> insideSpring = call(() -> beans.getBean("warmUp", Backend.class));
        constructing.awaitArrival();
        FutureTask<Backend> outside = new FutureTask<>(node::join);
        Thread waiting = new Thread(outside);
        waiting.setDaemon(true);
        waiting.start();
        await("the other thread waits for Spring's lock").until(() -> waiting.getState() == Thread.State.WAITING);

        constructing.open();

        Backend backend = outside.get(10, SECONDS);
        assertThat(backend.status().state()).isEqualTo(Backend.ConnectionState.UP);
        assertThat(insideSpring.get()).isSameAs(backend);
        node.stop();
    }

    @Test
    void aJoinThatFailedCanBeRepeated() {
        node.start();
        AtomicInteger attempts = new AtomicInteger();
        beans.registerBeanDefinition("factory", new RootBeanDefinition(RedisConnectionFactory.class, () -> {
            if (attempts.incrementAndGet() == 1) {
                throw new IllegalStateException("No password yet");
            }
            return app.bean(RedisConnectionFactory.class);
        }));

        assertThatThrownBy(node::join).isInstanceOf(BeanCreationException.class);

        assertThat(node.join().status().state()).isEqualTo(Backend.ConnectionState.UP);
        node.stop();
    }
}
