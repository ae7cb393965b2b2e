package io.stampede.spring.transaction;

import java.lang.reflect.Method;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;

/** Asks Spring which methods are declared transactional. */
final class TransactionalMethods {

    private TransactionalMethods() {}

    /** Whether the method starts a write transaction when it is called outside one. It is false if that is unknown. */
    static boolean startsWriteTransaction(BeanFactory beans, Method method, Class<?> owner) {
        TransactionAttributeSource source =
                beans.getBeanProvider(TransactionAttributeSource.class).getIfUnique();
        TransactionAttribute attribute = source == null ? null : source.getTransactionAttribute(method, owner);
        if (attribute == null || attribute.isReadOnly()) {
            return false;
        }
        int propagation = attribute.getPropagationBehavior();
        return propagation == TransactionDefinition.PROPAGATION_REQUIRED
                || propagation == TransactionDefinition.PROPAGATION_REQUIRES_NEW
                || propagation == TransactionDefinition.PROPAGATION_NESTED;
    }
}
