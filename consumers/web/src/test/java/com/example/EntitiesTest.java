package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.Stampede;
import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Stampede uses Hibernate's SPI, which differs between the versions that Spring Boot 3.5 and 4 bring. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class EntitiesTest {

    @Autowired
    Baskets baskets;

    @Autowired
    Stampede stampede;

    @Autowired
    EntityManager entities;

    @Autowired
    PlatformTransactionManager transactions;

    @BeforeEach
    void cacheABasket(@Autowired Products products) {
        elsewhere(() -> {
            Basket basket = new Basket();
            basket.id = 1;
            basket.owner = "Ann";
            basket.gift = products.save(new Product(9, "Mug"));
            basket.items.add("tea");
            baskets.save(basket);
            find();
        });
        assertThat(isCached()).isTrue();
    }

    @Test
    void aWriteTransactionLosesNoUpdate() {
        new TransactionTemplate(transactions).executeWithoutResult(status -> find().owner = "Bob");

        assertThat(entities.find(Basket.class, 1L).owner).isEqualTo("Bob");
    }

    @Test
    void theRelationsOfAHitLoadOnFirstUseAndAreSavedWithIt() {
        reading(() -> {
            Basket hit = find();
            assertThat(entities.contains(hit)).isFalse();
            assertThat(List.of(hit.gift, hit.items)).noneMatch(Hibernate::isInitialized);
            assertThat(hit.gift.getName()).isEqualTo("Mug");
            hit.items.add("milk");
            elsewhere(() -> baskets.save(hit));
        });

        reading(() -> assertThat(find().items).containsExactlyInAnyOrder("tea", "milk"));
    }

    @Test
    void withoutAContextTheRelationsThrowAndSavingKeepsThem() {
        Basket hit = find();
        assertThatExceptionOfType(LazyInitializationException.class).isThrownBy(hit.items::size);
        assertThatExceptionOfType(LazyInitializationException.class).isThrownBy(hit.gift::getName);

        baskets.save(hit);

        reading(() -> assertThat(find().items).containsExactly("tea"));
    }

    @Test
    void anUnsavedChangeIsNotStored() {
        stampede.clearAll();

        reading(() -> {
            entities.find(Basket.class, 1L).owner = "unsaved";
            assertThat(find().owner).isEqualTo("unsaved");
        });

        assertThat(find().owner).isEqualTo("Ann");
    }

    @Test
    void anUnchangedContextIsStoredFrom() {
        stampede.clearAll();

        reading(() -> {
            entities.find(Basket.class, 1L);
            find();
        });

        assertThat(isCached()).isTrue();
    }

    @Test
    @Transactional
    void aTransactionalTestGetsManagedEntitiesAndItsEvictionsWait() {
        assertThat(entities.contains(find())).isTrue();

        baskets.save(find());

        elsewhere(() -> assertThat(isCached()).isTrue());
    }

    private Basket find() {
        return baskets.findById(1L).orElseThrow();
    }

    private boolean isCached() {
        return stampede.cache("baskets").contains(1L);
    }

    private void reading(Runnable code) {
        TransactionTemplate readOnly = new TransactionTemplate(transactions);
        readOnly.setReadOnly(true);
        readOnly.executeWithoutResult(status -> code.run());
    }

    /** Runs the code on another thread, and so outside this thread's transaction. */
    private static void elsewhere(Runnable code) {
        CompletableFuture.runAsync(code, task -> new Thread(task).start()).join();
    }
}
