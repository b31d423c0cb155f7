/* The one function that is compiled with -finstrument-functions. */
void instrumented(void)
{
}
