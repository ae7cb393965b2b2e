package io.stampede.spring.jpa;

import org.hibernate.SessionFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;

/**
 * The factory that an unfetched relation came from.
 *
 * @param certain false if the relation's session had closed and several factories map its entity. A copy of the relation
 *     is then never fetched, because it might be fetched from the wrong database.
 */
record RelationSource(SessionFactoryImplementor factory, boolean certain) {

    /** Whether {@code hibernate.enable_lazy_load_no_trans} lets a relation open a session for itself. */
    boolean fetchesWithoutSession() {
        return certain && factory.getSessionFactoryOptions().isInitializeLazyStateOutsideTransactionsEnabled();
    }

    /** The caller must close it. It takes a connection only if it runs a query. */
    SessionImplementor openSession() {
        return ((SessionFactory) factory).openSession().unwrap(SessionImplementor.class);
    }
}
