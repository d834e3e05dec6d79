pending!(MakeVectorOperationDynamic);
