package io.stampede.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.ManualTime;
import io.stampede.objects.copy.ValueCopier;
import jakarta.persistence.EntityManagerFactory;
import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Test;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;

class EntityClassesTest {

    /** Every copy asks about its classes, and with {@code bootstrap-mode: deferred} a call of the factory would wait. */
    @Test
    void aFactoryThatSpringMayStillBeBuildingIsNotAsked() {
        Sessions sessions = new Sessions(ManualTime::new, () -> () -> true, ValueCopier::new);
        Object factory = Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {EntityManagerFactory.class, EntityManagerFactoryInfo.class},
                (proxy, method, arguments) -> {
                    throw new AssertionError("Waited in " + method);
                });
        sessions.postProcessAfterInitialization(factory, "entityManagerFactory");

        EntityClasses classes = new EntityClasses(sessions);

        assertThat(classes.contains(Library.Offer.class)).isFalse();
        assertThat(classes.contains(Book.class)).isTrue();
    }
}
